"""A use of every command, and of each public function that no command calls.

They run in order, in a folder that `workplace` has filled, so one may use another's output.
"""

COMMANDS = """
demo
report texts -o report.html
info texts --per-document
index texts -o texts.lsx
verify texts.lsx
tokenize texts -o tokens.parquet
convert texts -o texts.jsonl
split texts --by folder -o parts
freq texts
spectrum texts
diversity texts --per-document
lengths texts
zipf texts
growth texts
conditional texts --previous
ambiguity texts
matrix texts -o texts.npz
kwic texts the --sort right
hits texts "the * of" --by folder
dispersion texts device
collocations texts --window 4
keywords texts --by folder
stats describe groups.csv
stats z scores.csv
stats fit scores.csv
stats normal 144 --mean 93 --sd 82
stats binomial 76 100
stats t groups.csv
stats anova groups.csv
stats mann-whitney groups.csv
stats permutation groups.csv
stats bootstrap scores.csv --statistic median
stats chi-square counts.csv
stats g counts.csv
stats fisher square.csv
stats correlate groups.csv --method spearman
stats regress groups.csv
stats likelihood-ratio --successes 8 --trials 10 --p 0.8,0.5
stats power 0.5
stats adjust p.csv
stats agreement ratings.csv
stats distribution counts.csv
stats information counts.csv
stats bayes hypotheses.csv
stats huffman frequencies.csv
stats divergence texts --target folder=admin-guide
stats entropy texts
lm train texts -o texts.lm
lm eval texts.lm texts
lm score texts.lm texts
lm predict texts.lm "of the"
lm generate texts.lm --count 20
lm rank texts.lm "The driver is loaded." "The is driver loaded."
lm filter texts.lm texts.jsonl -o scored.jsonl
lm compare texts
lm adjusted-counts texts
lm prune texts.lm --threshold 1e-7 -o pruned.lm
lm mix texts.lm pruned.lm -o mixed.lm
lm convert texts.lm -o texts.arpa
lm info texts.arpa
spell sample.txt --reference texts
compress all.txt -o all.lxz
decompress all.lxz -o back.txt
decipher secret.txt --reference texts
annotate texts -o annotated.lsx
train pipeline treebank.conllu -o my.pipeline
train parser treebank.conllu --method mst -o my.parser
train grammar trees.mrg -o trees.pcfg
train tagger treebank.conllu -o my.tagger
chunk annotated.lsx --grammar "NP: {<DT>?<JJ>*<NN.*>+}" -o chunked.iob
train chunker chunks.iob -o my.chunker
train entities entities.iob -o my.entities
train summarizer abstracts.csv --text-column text --summaries abstract -o my.ranker
train questions questions.txt -o my.questions
train translator pairs.txt -o my.translator
evaluate my.tagger treebank.conllu --errors
spans texts
relations texts "\\bin\\b"
tagger rules brill.tagger
tagger probabilities hmm.tagger sample.txt
tagger transducer hmm.tagger -o hmm.fst.txt
sketch texts device
triples texts
draw treebank.conllu --sentence 3
trace treebank.conllu --sentence 3
parse trees.pcfg sentences.txt
grammar normal-form trees.pcfg -o normal.pcfg
grammar generate trees.pcfg
attach attachments.txt attachments.txt
attribute texts --label folder
classify texts --label folder --folds 3 --save my.classifier
topics texts --save my.topics
cluster texts
similar texts driver
vectors texts -o texts.vec
senses texts driver
summarize texts
segment texts
ask texts "What does the driver load?"
retrieve texts "loading a driver"
questions questions.txt --model my.questions
align sentences source.txt target.txt -o aligned.tmx
align words pairs.txt -o pairs.links --save my.aligner
align concordance pairs.txt "the"
align dictionary pairs.txt
align phrases pairs.txt -o phrase-table.gz
align score pairs.links pairs.links
align probabilities my.aligner --word the
align convert pairs.txt -o pairs.tmx
translate my.translator new.txt --reference new-translated.txt
""".strip().splitlines()

# `corpus` is the texts, freshly opened from their store, and `plots` is `ls.plots`.
CALLS = """
ls.join(corpus.split((1, 1)))
ls.from_texts(corpus.texts())
corpus.text(0)
ls.marked_text(corpus, corpus.documents["document"][0], "the")
ls.crosstab(ls.frequencies(corpus, by="folder", terms="can,may,must"))
ls.read_frequency_list(ls.frequencies(corpus))
ls.explain_collocation(corpus, "of the", min_count=1)
plots.offsets(ls.offsets(corpus, "of", node="the"))
ls.explain_keyword(corpus, target="folder=admin-guide")
ls.keyword_lines(corpus, "the", target="folder=admin-guide")
ls.sketch_lines(ls.read("annotated.lsx"), "driver", "subject of", "support")
ls.stats.by_document(corpus, query="device")
ls.coding.byte_code("all.txt")
ls.lm.load("texts.lm").perplexity(corpus)
ls.lm.load("texts.lm").log10_probability("The driver is loaded.")
(model := ls.lm.load("texts.lm")).advance(model.begin(), "The")
ls.annotation.load("my.pipeline").evaluate(ls.read("treebank.conllu"))
ls.tagging.load("my.tagger").evaluate(ls.read("treebank.conllu"))
ls.tagging.with_spans(tagged := ls.read("entities.iob"), ls.tagging.spans(tagged))
ls.documents.load_classifier("my.classifier").predict(corpus)
ls.documents.load_classifier("my.classifier").features()
ls.documents.train_classifier(corpus, "folder")
ls.documents.train_topics(corpus).probabilities()
ls.documents.load_topics("my.topics")
ls.meaning.with_clusters(corpus)
ls.meaning.agreement(corpus.documents["folder"], corpus.documents["folder"].reverse())
ls.meaning.train_senses(ls.meaning.read_examples("examples.csv")).save("my.senses")
ls.meaning.load_senses("my.senses").rules()
ls.passages.load_summarizer("my.ranker").weights()
ls.parsing.steps(ls.parsing.grammar("S -> 'a' S S | 'a'"), "a a a a a")
ls.parsing.grammar("trees.pcfg").chart("The company said .")
ls.parsing.grammar("normal.pcfg").from_normal_form()
(forest := ls.parsing.grammar("trees.pcfg").parse("It said .")).count(), forest.log2_probability()
(toy := ls.parsing.grammar("S -> 'a' S S | 'a'")).restore(toy.normal_form().best("a a a")[0])
ls.parsing.grammar("S -> 'a'").terminal("a")
[(tree.draw(), list(tree.phrases())) for tree in ls.parsing.trees(ls.read("trees.mrg"))]
ls.parsing.draw(ls.read("trees.mrg")).svg()
ls.parsing.draw(ls.read("treebank.conllu")).svg()
(speller := ls.spelling.Speller(corpus)).suggest(["drivr"]), speller.correct("The drivr is lodaed.")
ls.spelling.rewrite(ls.spelling.Speller(corpus), "sample.txt", "corrected.txt")
ls.translation.train_aligner("pairs.txt").rounds()
ls.translation.parallel_corpus("pairs.txt")
ls.translation.score_beads(ls.translation.align_sentences(*sides), ["[0]:[0]", "[1]:[1]"])
plots.beads(ls.translation.align_sentences(*sides))
plots.save(plots.zipf(ls.zipf(corpus)), "zipf.svg")
plots.adjusted_counts(ls.lm.adjusted_counts(corpus))
plots.attribute(ls.attribute(corpus.where(folder="driver-api"), label="document", show="tree"))
plots.classify(ls.classify(corpus, model="my.classifier", label="folder", show="confusion"))
plots.cluster(ls.cluster(corpus))
plots.collocations(ls.collocations(corpus))
plots.compare(ls.lm.compare(corpus, order=2))
plots.concordance(corpus, "the")
plots.confusion(ls.annotation.confusion("my.tagger", ls.read("treebank.conllu")))
plots.dictionary(ls.translation.dictionary("pairs.txt", query="the"))
plots.dispersion(ls.dispersion(corpus, "device"))
plots.divergence(ls.stats.divergence(corpus, target="folder=admin-guide"))
plots.entropy(ls.stats.entropy(corpus, order=2))
plots.frequencies(ls.frequencies(corpus))
plots.growth(ls.growth(corpus))
plots.hits(ls.hits(corpus, "device", by="folder"))
plots.keywords(ls.keywords(corpus, target="folder=admin-guide", measure="log-likelihood"))
plots.lengths(ls.lengths(corpus))
plots.links(ls.translation.align_words("pairs.txt"))
plots.network(corpus, "the")
plots.result(ls.stats.t("groups.csv"))
plots.segments(corpus, ls.segment(corpus))
plots.senses(ls.senses(corpus, "driver"))
plots.similar(ls.similar(corpus, "driver"))
plots.sketch(ls.sketch(ls.read("annotated.lsx"), "driver", min_count=1))
plots.spectrum(ls.spectrum(corpus))
plots.topics(ls.topics(corpus, model="my.topics"))
""".strip().splitlines()
