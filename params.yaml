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
    momentum_after: 1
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
    momentum_after: 1
    weight_decay: 0.002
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
    momentum_after: 1
    weight_decay: 0.002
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
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_patch:
    input: mnist
    hidden: 128
    visible_units: gaussian
    hidden_units: rectified
    epochs: 6
    batch_size: 100
    learning_rate: 0.003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.07
    patch: {size: 7, stride: 1, pool: 5, samples: 200000, contrast_floor: 0.3, whitening_floor: 1.0}
  mnist_patch_2:
    input: mnist_patch
    hidden: 1000
    visible_units: auto
    hidden_units: rectified
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_patch_3:
    input: mnist_patch_2
    hidden: 500
    visible_units: auto
    hidden_units: rectified
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_patch_4:
    input: mnist_patch_3
    hidden: 30
    visible_units: auto
    hidden_units: gaussian
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  # Smaller, sparser patches. They do better without augmentation, and worse with it.
  mnist_fine:
    input: mnist
    hidden: 256
    visible_units: gaussian
    hidden_units: rectified
    epochs: 6
    batch_size: 100
    learning_rate: 0.003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.03
    patch: {size: 5, stride: 1, pool: 4, samples: 200000, contrast_floor: 0.3, whitening_floor: 1.0}
  mnist_fine_2:
    input: mnist_fine
    hidden: 1000
    visible_units: auto
    hidden_units: rectified
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_fine_3:
    input: mnist_fine_2
    hidden: 500
    visible_units: auto
    hidden_units: rectified
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  mnist_fine_4:
    input: mnist_fine_3
    hidden: 30
    visible_units: auto
    hidden_units: gaussian
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  cifar10_patch:
    input: cifar10
    hidden: 512
    visible_units: gaussian
    hidden_units: rectified
    epochs: 10
    batch_size: 100
    learning_rate: 0.003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.01
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.15
    patch: {size: 5, stride: 1, pool: 4, samples: 200000, contrast_floor: 0.1, whitening_floor: 0.1}
  cifar10_patch_2:
    input: cifar10_patch
    hidden: 1000
    visible_units: auto
    hidden_units: rectified
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  cifar10_patch_3:
    input: cifar10_patch_2
    hidden: 500
    visible_units: auto
    hidden_units: rectified
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
    weight_decay: 0.0002
    initial_scale: 0.01
    gibbs_steps: 1
    persistent: false
    sparsity: 0.0
  cifar10_patch_4:
    input: cifar10_patch_3
    hidden: 30
    visible_units: auto
    hidden_units: gaussian
    epochs: 1
    batch_size: 200
    learning_rate: 0.0003
    initial_momentum: 0.5
    momentum: 0.9
    momentum_after: 1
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
    epochs: 10
    batch_size: 250
    learning_rate: 0.002
    weight_decay: 0.1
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
  mnist_unsupervised:
    dataset: mnist
    top: mnist_patch_4
    row: unsupervised
    pretrained: true
    epochs: 10
    batch_size: 250
    learning_rate: 0.003
    weight_decay: 0.0
    loss: auto
    reconstruction: 1.0
    neighborhood: 0.0
    neighbors: labels
    temperature: 1.0
    unit_length: false
    batch_norm: true
    dropout: 0.0
    input_dropout: 0.3
    augment: {shift: 0.05, rotation: 12.0, stretch: 0.15, shear: 0.2, crop: 0.0, elastic: 0.03, flip: false, color: 0.0, copies: 0}
  mnist_supervised:
    dataset: mnist
    top: mnist_fine_4
    row: supervised
    pretrained: true
    epochs: 15
    batch_size: 500
    learning_rate: 0.005
    weight_decay: 0.3
    loss: auto
    reconstruction: 1.0
    neighborhood: 1.0
    neighbors: labels
    temperature: 0.3
    unit_length: true
    batch_norm: true
    dropout: 0.1
    input_dropout: 0.7
    augment: null
  mnist_augmented:
    dataset: mnist
    top: mnist_patch_4
    row: augmented
    pretrained: true
    epochs: 35
    batch_size: 500
    learning_rate: 0.005
    weight_decay: 0.3
    loss: auto
    reconstruction: 1.0
    neighborhood: 1.0
    neighbors: labels
    temperature: 0.3
    unit_length: true
    batch_norm: true
    dropout: 0.1
    input_dropout: 0.3
    augment: {shift: 0.05, rotation: 12.0, stretch: 0.15, shear: 0.2, crop: 0.0, elastic: 0.03, flip: false, color: 0.0, copies: 0}
  cifar10_unsupervised:
    dataset: cifar10
    top: cifar10_patch_4
    row: unsupervised
    pretrained: true
    epochs: 4
    batch_size: 250
    learning_rate: 0.003
    weight_decay: 0.05
    loss: auto
    reconstruction: 1.0
    neighborhood: 0.0
    neighbors: labels
    temperature: 1.0
    unit_length: false
    batch_norm: true
    dropout: 0.0
    input_dropout: 0.2
    augment: null
  cifar10_augmented:
    dataset: cifar10
    top: cifar10_patch_4
    row: augmented
    pretrained: true
    epochs: 22
    batch_size: 500
    learning_rate: 0.005
    weight_decay: 0.3
    loss: auto
    reconstruction: 0.0
    neighborhood: 1.0
    neighbors: labels
    temperature: 0.3
    unit_length: true
    batch_norm: true
    dropout: 0.1
    input_dropout: 0.2
    augment: {shift: 0.06, rotation: 0.0, stretch: 0.0, shear: 0.0, crop: 0.15, elastic: 0.0, flip: true, color: 0.2, copies: 0}

knn:
  digits: {k: 5, p: 1.5, crisp_k: 1, soft_labels: 0, feature_weights: null}
  mnist: {k: 7, p: 1.25, crisp_k: 5, soft_labels: 0, feature_weights: null}
  cifar10: {k: 50, p: 1.25, crisp_k: 20, soft_labels: 0, feature_weights: null}
  mnist_unsupervised: {k: 3, p: 2.0, crisp_k: 3, soft_labels: 0, feature_weights: null}
  mnist_supervised: {k: 5, p: 2.0, crisp_k: 5, soft_labels: 0, feature_weights: null}
  mnist_augmented: {k: 20, p: 1.5, crisp_k: 20, soft_labels: 0, feature_weights: null}
  cifar10_unsupervised: {k: 50, p: 1.25, crisp_k: 15, soft_labels: 0, feature_weights: null}
  cifar10_augmented: {k: 50, p: 1.5, crisp_k: 50, soft_labels: 0, feature_weights: null}

baselines:
  digits:
    raw_knn: {k: 1}
    raw_fknn: {k: 3, p: 2.0}
    pca_fknn: {k: 3, p: 2.0, components: null, whitening: 0.0}
    pretrained_fknn: {k: 30, p: 1.5}
    perceptron: {epochs: 20, learning_rate: 1.0, step: heaviside, average: true}
    logistic: {l2: 1.0, iterations: 200}
    mlp: {hidden: 300, epochs: 150, batch_size: 128, learning_rate: 0.01, weight_decay: 0.05, dropout: 0.2, precision: auto}
    pca_quadratic: {components: 40, l2: 0.3}
    tangent_knn: {k: 1, p: null, shortlist: 300, smoothing: 0.4}
  mnist:
    raw_knn: {k: 5}
    raw_fknn: {k: 7, p: 1.1}
    pca_fknn: {k: 10, p: 1.25, components: null, whitening: 0.0}
    pretrained_fknn: {k: 7, p: 1.25}
    perceptron: {epochs: 20, learning_rate: 1.0, step: heaviside, average: true}
    logistic: {l2: 1.0, iterations: 100}
    mlp: {hidden: 800, epochs: 20, batch_size: 256, learning_rate: 0.005, weight_decay: 0.05, dropout: 0.3, precision: auto}
    pca_quadratic: {components: 40, l2: 0.3}
    tangent_knn: {k: 5, p: 1.2, shortlist: 600, smoothing: 0.8}
  cifar10:
    raw_knn: {k: 3}
    raw_fknn: {k: 15, p: 1.25}
    pca_fknn: {k: 20, p: 1.25, components: null, whitening: 0.75}
    pretrained_fknn: {k: 30, p: 1.5}
    perceptron: {epochs: 5, learning_rate: 1.0, step: heaviside, average: true}
    logistic: {l2: 1000.0, iterations: 60}
    mlp: {hidden: 1000, epochs: 20, batch_size: 256, learning_rate: 0.001, weight_decay: 0.5, dropout: 0.3, precision: auto}
    pca_quadratic: {components: 40, l2: 0.3}
