# docs/settings.md explains every key. Choose values by val_error_pct, never by the test error.
seed: 0
precision: auto
device: auto

datasets:
  digits: {table: digits, label: digit, image_shape: [1, 8, 8], validation: 0.2, test: 0.2, scaling: unit, split_seed: 0}
  mnist: {table: table3, validation: 5000, scaling: unit, split_seed: 0}
  cifar10: {table: table4, validation: 5000, scaling: centered, split_seed: 0}

# One stage for each layer. `input` names a data set, or the layer below.
rbms:
  digits_1:
    input: digits
    hidden: 256
    visible_units: auto
    hidden_units: binary
    epochs: 30
    batch_size: 25
    learning_rate: 0.1
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  digits_2:
    input: digits_1
    hidden: 128
    visible_units: auto
    hidden_units: binary
    epochs: 30
    batch_size: 25
    learning_rate: 0.1
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  digits_3:
    input: digits_2
    hidden: 30
    visible_units: auto
    hidden_units: gaussian
    epochs: 30
    batch_size: 25
    learning_rate: 0.001
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_1:
    input: mnist
    hidden: 1000
    visible_units: auto
    hidden_units: binary
    epochs: 10
    batch_size: 100
    learning_rate: 0.1
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_2:
    input: mnist_1
    hidden: 500
    visible_units: auto
    hidden_units: binary
    epochs: 10
    batch_size: 100
    learning_rate: 0.1
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_3:
    input: mnist_2
    hidden: 250
    visible_units: auto
    hidden_units: binary
    epochs: 10
    batch_size: 100
    learning_rate: 0.1
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_4:
    input: mnist_3
    hidden: 30
    visible_units: auto
    hidden_units: gaussian
    epochs: 10
    batch_size: 100
    learning_rate: 0.001
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  cifar10_1:
    input: cifar10
    hidden: 1000
    visible_units: auto
    hidden_units: binary
    epochs: 5
    batch_size: 100
    learning_rate: 0.001
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  cifar10_2:
    input: cifar10_1
    hidden: 500
    visible_units: auto
    hidden_units: binary
    epochs: 5
    batch_size: 100
    learning_rate: 0.1
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  cifar10_3:
    input: cifar10_2
    hidden: 250
    visible_units: auto
    hidden_units: binary
    epochs: 5
    batch_size: 100
    learning_rate: 0.1
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  cifar10_4:
    input: cifar10_3
    hidden: 30
    visible_units: auto
    hidden_units: gaussian
    epochs: 5
    batch_size: 100
    learning_rate: 0.001
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 2
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0

# The autoencoder that bears its data set's name is the paper's method. The others go to metrics/beyond.json.
autoencoders:
  digits:
    dataset: digits
    top: digits_3
    row: sae
    pretrained: true
    epochs: 60
    batch_size: 50
    learning_rate: 0.01
    weight_decay: 0.0
    loss: cross_entropy
    reconstruction: 1.0
    neighborhood: 0.0
    neighbors: labels
    temperature: 1.0
    unit_length: false
    batch_norm: false
    dropout: 0.0
    input_dropout: 0.0
    augment: null
  mnist:
    dataset: mnist
    top: mnist_4
    row: sae
    pretrained: true
    epochs: 15
    batch_size: 125
    learning_rate: 0.006
    weight_decay: 0.0
    loss: cross_entropy
    reconstruction: 1.0
    neighborhood: 0.0
    neighbors: labels
    temperature: 1.0
    unit_length: false
    batch_norm: false
    dropout: 0.0
    input_dropout: 0.0
    augment: null
  cifar10:
    dataset: cifar10
    top: cifar10_4
    row: sae
    pretrained: true
    epochs: 4
    batch_size: 250
    learning_rate: 0.001
    weight_decay: 0.0
    loss: squared_error
    reconstruction: 1.0
    neighborhood: 0.0
    neighbors: labels
    temperature: 1.0
    unit_length: false
    batch_norm: false
    dropout: 0.0
    input_dropout: 0.0
    augment: null

knn:
  digits: {k: 3, p: 2.0, crisp_k: 3, soft_labels: 0, feature_weights: null}
  mnist: {k: 5, p: 1.5, crisp_k: 3, soft_labels: 0, feature_weights: null}
  cifar10: {k: 20, p: 1.5, crisp_k: 20, soft_labels: 0, feature_weights: null}

baselines:
  digits:
    raw_knn: {k: 4}
    raw_fknn: {k: 4, p: 1.5}
    pca_fknn: {k: 15, p: 1.1, components: null, whitening: 0.75}
    pretrained_fknn: {k: 3, p: 2.0}
    perceptron: {epochs: 20, learning_rate: 1.0, step: heaviside, average: true}
    logistic: {l2: 1.0, iterations: 200}
    mlp: {hidden: 300, epochs: 150, batch_size: 128, learning_rate: 0.01, weight_decay: 0.05, dropout: 0.2, precision: auto}
    pca_quadratic: {components: 40, l2: 0.3}
    tangent_knn: {k: 1, p: null, shortlist: 300, smoothing: 0.4}
  mnist:
    raw_knn: {k: 3}
    raw_fknn: {k: 3, p: 1.1}
    pca_fknn: {k: 7, p: 1.25, components: null, whitening: 0.25}
    pretrained_fknn: {k: 5, p: 1.5}
    perceptron: {epochs: 20, learning_rate: 1.0, step: heaviside, average: true}
    logistic: {l2: 1.0, iterations: 100}
    mlp: {hidden: 800, epochs: 20, batch_size: 256, learning_rate: 0.005, weight_decay: 0.05, dropout: 0.3, precision: auto}
    pca_quadratic: {components: 40, l2: 0.3}
    tangent_knn: {k: 5, p: 1.2, shortlist: 600, smoothing: 0.8}
  cifar10:
    raw_knn: {k: 3}
    raw_fknn: {k: 20, p: 1.25}
    pca_fknn: {k: 20, p: 1.25, components: null, whitening: 0.5}
    pretrained_fknn: {k: 20, p: 1.5}
    perceptron: {epochs: 5, learning_rate: 1.0, step: heaviside, average: true}
    logistic: {l2: 1000.0, iterations: 60}
    mlp: {hidden: 1000, epochs: 20, batch_size: 256, learning_rate: 0.001, weight_decay: 0.5, dropout: 0.3, precision: auto}
    pca_quadratic: {components: 40, l2: 0.3}
