"""The smoothings as the textbooks write them, on dictionaries."""

from collections import Counter
from functools import cache


class Naive:
    def __init__(self, lines, order):
        self.order, self.counts = order, Counter()
        for line in lines:
            words = ["<s>", *line.split(), "</s>"]
            for stop in range(2, len(words) + 1):
                for start in range(max(stop - order, 0), stop):
                    self.counts[tuple(words[start:stop])] += 1
        self.words = sorted({gram[0] for gram in self.counts if len(gram) == 1} | {"<unk>"})
        self.adjusted = Counter(gram[1:] for gram in self.counts if len(gram) > 1)
        for gram, count in self.counts.items():
            if len(gram) == order or gram[0] == "<s>":
                self.adjusted[gram] = count
        self.spectrum = cache(self.spectrum)

    def after(self, history, counts):
        return {word: counts[(*history, word)] for word in self.words if counts[(*history, word)]}

    def spectrum(self, n, kind):
        return Counter(c for gram, c in getattr(self, kind).items() if len(gram) == n)

    def distribution(self, smoothing, history):
        if history is None:
            return dict.fromkeys(self.words, 1 / len(self.words))
        history = history[len(history) - min(len(history), self.order - 1) :]
        kind = "adjusted" if "kneser" in smoothing else "counts"
        seen = self.after(history, getattr(self, kind))
        total, n = sum(seen.values()), self.spectrum(len(history) + 1, kind)
        if gamma := {"laplace": 1, "jeffreys-perks": 0.5, "lidstone": 0.1}.get(smoothing):
            whole = total + gamma * len(self.words)
            return {word: (seen.get(word, 0) + gamma) / whole for word in self.words}
        lower = self.distribution(smoothing, history[1:] if history else None)
        if not seen or smoothing == "uniform":
            return lower
        own = {word: self.kept(smoothing, c, n) / total for word, c in seen.items()}
        if smoothing == "witten-bell":
            own = {word: c / (total + len(seen)) for word, c in seen.items()}
        if smoothing == "katz" and sum(own.values()) > 1 - 1e-9:
            own = {word: c / (total + 1) for word, c in seen.items()}
        left = 1 - sum(own.values())
        if smoothing != "katz":
            return {word: own.get(word, 0) + left * lower[word] for word in self.words}
        alpha = left / sum(lower[word] for word in self.words if word not in seen)
        return {word: own.get(word, alpha * lower[word]) for word in self.words}

    @staticmethod
    def kept(smoothing, c, n):
        if smoothing in ("maximum-likelihood", "witten-bell"):
            return c
        y = n[1] / (n[1] + 2 * n[2])
        if smoothing == "modified-kneser-ney":
            k = min(c, 3)
            return c - (k - (k + 1) * y * n[k + 1] / n[k])
        if smoothing == "katz":
            common = 6 * n[6] / n[1]
            return c if c > 5 else ((c + 1) * n[c + 1] / n[c] - c * common) / (1 - common)
        return c - y
