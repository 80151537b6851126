# The stacked-ensemble paper's method, as far as it is described: see docs/methods.md.
folds: 5
corpus: false
strays: 0
learners: [lstm, cnn, dense]
text: {spelling: textblob, lemmas: wordnet, stopwords: nltk, negations: false, context: false,
  quantities: false, glossaries: false, max_tokens: 250}
vectors: {dimensions: 128, window: 5, shrinkage: 0}
network:
  architecture: paper
  width: 128
  members: 100
  dropout: 0.2
  l1: 0.00001
  optimiser: adam
  learning_rate: 0.001
  initialisation: xavier
  batch_size: 128
  epochs: 500
  patience: 3
  averaging: 0
