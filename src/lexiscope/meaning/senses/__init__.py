"""The senses of one word: its uses, their cues, and the ways to sort them."""
