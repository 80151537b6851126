# Adds a pretrained encoder. Needs the `transformers` extra, and the network once to fetch it.
learners:
  [lstm, cnn, dense, ngram, cues, linear, trees, perceptron, joint, joint-ngram, transformer]
