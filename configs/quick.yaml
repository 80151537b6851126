# A first look in seconds: fewer folds and smaller networks.
folds: 3
vectors: {dimensions: 64, epochs: 20}
perceptron: {width: 96, epochs: 6, learning_rate: 0.008}
network: {width: 48, epochs: 6, learning_rate: 0.008}
