# docs/settings.md lists every key and its default. Choose values by val_error_pct, never by the test error.
seed: 0
precision: auto
device: auto

datasets:
  digits: {table: digits, label: digit, image_shape: [1, 8, 8], validation: 0.2, test: 0.2, scaling: unit, split_seed: 0,
    code_widths: [3, 10], labels_per_class: null}
  mnist: {table: table3, validation: 5000, scaling: unit, split_seed: 0, code_widths: [2, 6, 100],
    labels_per_class: null, label_counts: [2, 10, 10, 10, 100]}
  cifar10: {table: table4, validation: 5000, scaling: centered, split_seed: 0, code_widths: [3, 10, 100],
    labels_per_class: null}

# One stage for each layer. `input` names a data set, or the layer below.
rbms:
  # The paper's stacks.
  digits_1: {input: digits, hidden: 256, epochs: 30, batch_size: 25, learning_rate: 0.1,
    momentum_after: 2, initial_scale: 0.01, persistent: false}
  digits_2: {input: digits_1, hidden: 128, epochs: 30, batch_size: 25, learning_rate: 0.1,
    momentum_after: 2, initial_scale: 0.01}
  digits_3: {input: digits_2, hidden: 30, epochs: 30, batch_size: 25, learning_rate: 0.001,
    momentum_after: 2, initial_scale: 0.01, hidden_units: gaussian}

  mnist_1: {input: mnist, hidden: 1000, epochs: 10, learning_rate: 0.1,
    momentum_after: 2, initial_scale: 0.01, persistent: false}
  mnist_2: {input: mnist_1, hidden: 500, epochs: 10, learning_rate: 0.1,
    momentum_after: 2, initial_scale: 0.01}
  mnist_3: {input: mnist_2, hidden: 250, epochs: 10, learning_rate: 0.1,
    momentum_after: 2, initial_scale: 0.01}
  mnist_4: {input: mnist_3, hidden: 30, epochs: 10, learning_rate: 0.001,
    momentum_after: 2, initial_scale: 0.01, hidden_units: gaussian}

  cifar10_1: {input: cifar10, hidden: 1000, epochs: 5, learning_rate: 0.001,
    momentum_after: 1, initial_scale: 0.01, persistent: false}
  cifar10_2: {input: cifar10_1, hidden: 500, epochs: 5, learning_rate: 0.1,
    momentum_after: 1, initial_scale: 0.01, weight_decay: 0.002}
  cifar10_3: {input: cifar10_2, hidden: 250, epochs: 5, learning_rate: 0.1,
    momentum_after: 1, initial_scale: 0.01, weight_decay: 0.002}
  cifar10_4: {input: cifar10_3, hidden: 30, epochs: 5, learning_rate: 0.001,
    momentum_after: 1, initial_scale: 0.01, hidden_units: gaussian}

  # Beyond the paper: a patch layer, then rectified layers.
  mnist_patch: {input: mnist, hidden: 128, epochs: 6, initial_scale: 0.01, sparsity: 0.07,
    patch: {size: 7, pool: 5, contrast_floor: 0.3, whitening_floor: 1.0}}
  mnist_patch_2: {input: mnist_patch, hidden: 1000, hidden_units: rectified,
    epochs: 1, batch_size: 200, learning_rate: 0.0003, initial_scale: 0.01}
  mnist_patch_3: {input: mnist_patch_2, hidden: 500, hidden_units: rectified,
    epochs: 1, batch_size: 200, learning_rate: 0.0003, initial_scale: 0.01}
  mnist_patch_4: {input: mnist_patch_3, hidden: 30, hidden_units: gaussian,
    epochs: 1, batch_size: 200, learning_rate: 0.0003, initial_scale: 0.01}

  cifar10_patch: {input: cifar10, hidden: 512, epochs: 10, initial_scale: 0.01, sparsity: 0.15, weight_decay: 0.01,
    patch: {size: 5, pool: 4}}
  cifar10_patch_2: {input: cifar10_patch, hidden: 1000, hidden_units: rectified,
    epochs: 1, batch_size: 200, learning_rate: 0.0003, initial_scale: 0.01}
  cifar10_patch_3: {input: cifar10_patch_2, hidden: 500, hidden_units: rectified,
    epochs: 1, batch_size: 200, learning_rate: 0.0003, initial_scale: 0.01}
  cifar10_patch_4: {input: cifar10_patch_3, hidden: 30, hidden_units: gaussian,
    epochs: 1, batch_size: 200, learning_rate: 0.0003, initial_scale: 0.01}

  # Convolutional stacks, which fine-tuning trains end to end.
  mnist_conv_1: {input: mnist, kind: conv, hidden: 32, size: 5, pool: 2}
  mnist_conv_2: {input: mnist_conv_1, kind: conv, hidden: 32}
  mnist_conv_3: {input: mnist_conv_2, kind: conv, hidden: 64, pool: 2}
  mnist_conv_4: {input: mnist_conv_3, kind: conv, hidden: 64}
  mnist_conv_5: {input: mnist_conv_4, kind: conv, hidden: 128, pool: 2}
  mnist_conv_code: {input: mnist_conv_5, hidden: 30, hidden_units: gaussian, epochs: 0}
  mnist_conv_scores: {input: mnist_conv_5, hidden: 10, hidden_units: gaussian, epochs: 0}

  cifar10_conv_1: {input: cifar10, kind: conv, hidden: 24, size: 2, pretraining: whitening, fixed: true}
  cifar10_conv_2: {input: cifar10_conv_1, kind: conv, hidden: 48, pool: 2}
  cifar10_conv_3: {input: cifar10_conv_2, kind: conv, hidden: 48}
  cifar10_conv_4: {input: cifar10_conv_3, kind: conv, hidden: 128, pool: 2}
  cifar10_conv_5: {input: cifar10_conv_4, kind: conv, hidden: 128}
  cifar10_conv_6: {input: cifar10_conv_5, kind: conv, hidden: 256, pool: 2}
  cifar10_conv_7: {input: cifar10_conv_6, kind: conv, hidden: 256, pool: 3}
  cifar10_conv_code: {input: cifar10_conv_7, hidden: 30, hidden_units: gaussian, epochs: 0}

  # What `sae-fknn fit` gives tables and small pictures. Neither layer is an RBM.
  digits_bins: {input: digits, kind: bins}
  digits_ensemble: {input: digits_bins, kind: ensemble}

autoencoders:
  # The entry that bears its data set's name is the paper's method.
  digits: {dataset: digits, top: digits_3, pretrained: true, loss: cross_entropy,
    epochs: 60, batch_size: 50, learning_rate: 0.01, weight_decay: 0.0, neighborhood: 0.0}
  mnist: {dataset: mnist, top: mnist_4, pretrained: true, loss: cross_entropy,
    epochs: 15, batch_size: 125, learning_rate: 0.006, weight_decay: 0.0, neighborhood: 0.0}
  cifar10: {dataset: cifar10, top: cifar10_4, pretrained: true, loss: squared_error,
    epochs: 10, batch_size: 250, learning_rate: 0.002, weight_decay: 0.1, neighborhood: 0.0}

  # The others go to metrics/beyond/.
  digits_supervised: {dataset: digits, top: digits_ensemble, row: supervised,
    epochs: 24, batch_size: 128, learning_rate: 0.006, weight_decay: 0.05,
    reconstruction: 0.0, neighborhood: 1.0, distance: plain, dropout: 0.15}
  mnist_unsupervised: {dataset: mnist, top: mnist_patch_4, row: unsupervised,
    epochs: 10, batch_norm: true, input_dropout: 0.3,
    augment: {shift: 0.05, rotation: 12.0, stretch: 0.15, shear: 0.2, elastic: 0.03}}
  mnist_supervised: {dataset: mnist, top: mnist_conv_code, row: supervised,
    epochs: 6, learning_rate: 0.01, kernel_rate: 0.08, batch_norm: true, dropout: 0.1,
    reconstruction: 0.0, neighborhood: 1.0, temperature: 0.3, smoothing: 0.2, unit_length: true}
  mnist_augmented: {dataset: mnist, top: mnist_conv_code, row: augmented,
    epochs: 16, learning_rate: 0.01, kernel_rate: 0.05, batch_norm: true,
    reconstruction: 0.0, neighborhood: 1.0, temperature: 0.3, smoothing: 0.2, unit_length: true,
    augment: {shift: 0.05, rotation: 12.0, stretch: 0.15, shear: 0.2, elastic: 0.03}}
  cifar10_unsupervised: {dataset: cifar10, top: cifar10_patch_4, row: unsupervised,
    epochs: 4, weight_decay: 0.05, batch_norm: true, input_dropout: 0.2}
  cifar10_augmented: {dataset: cifar10, top: cifar10_conv_code, row: augmented,
    epochs: 17, learning_rate: 0.01, kernel_rate: 0.07, batch_norm: true,
    reconstruction: 0.0, neighborhood: 1.0, temperature: 0.3, smoothing: 0.2, unit_length: true,
    augment: {shift: 0.078, flip: true, whole_pixels: true}, add_mirror_image: true}

  # The network and schedule of mnist_supervised, with a softmax in place of the code.
  mnist_softmax: {dataset: mnist, top: mnist_conv_scores, row: conv,
    epochs: 6, learning_rate: 0.01, kernel_rate: 0.08, batch_norm: true, dropout: 0.1,
    reconstruction: 0.0, softmax: 1.0, temperature: 4.0, smoothing: 0.2}

# One entry for each autoencoder. `auto` is chosen on the validation rows.
knn:
  digits: {k: 5, p: 1.5, crisp_k: 1, soft_labels: 0}
  mnist: {k: 7, p: 1.25, crisp_k: 5, soft_labels: 0}
  cifar10: {k: auto, p: auto, crisp_k: auto, soft_labels: 0}
  digits_supervised: {k: auto, p: auto, distance_floor: 4.0}
  mnist_unsupervised: {k: auto, p: auto}
  mnist_supervised: {k: auto, p: auto}
  mnist_augmented: {k: auto, p: auto}
  cifar10_unsupervised: {k: auto, p: auto}
  cifar10_augmented: {k: auto, p: auto}
  mnist_softmax: {k: auto, p: auto}

# A row that is not named here takes its defaults, and `false` leaves it out.
baselines:
  digits:
    raw_knn: {k: 1}
    raw_fknn: {k: 3, p: 2.0}
    pca_fknn: {k: 3, p: 2.0}
    pretrained_fknn: {k: 30, p: 1.5}
    logistic: {l2: 1.0, iterations: 200}
    mlp: {hidden: 300, epochs: 150, learning_rate: 0.01}
    pca_quadratic: {l2: 0.3}
    tangent_knn: {k: 1, smoothing: 0.4}
  mnist:
    raw_knn: {k: 5}
    raw_fknn: {k: 7, p: 1.1}
    pca_fknn: {k: 10, p: 1.25}
    pretrained_fknn: {k: 7, p: 1.25}
    mlp: {hidden: 800, epochs: 20, batch_size: 256, learning_rate: 0.005, dropout: 0.3}
    pca_quadratic: {l2: 0.3}
    svm: {gamma: 1.5}
    tangent_knn: {k: 5, p: 1.2, shortlist: 600, smoothing: 0.8}
  cifar10:
    raw_knn: {k: 3}
    raw_fknn: {k: 15, p: 1.25}
    pca_fknn: {k: 20, p: 1.25, whitening: 0.75}
    pretrained_fknn: {k: 30, p: 1.5}
    perceptron: {epochs: 5}
    logistic: {l2: 1000.0, iterations: 60}
    mlp: {hidden: 1000, epochs: 20, batch_size: 256, learning_rate: 0.001, weight_decay: 0.5, dropout: 0.3}
    pca_quadratic: {l2: 0.3}
    svm: {c: 3.0, gamma: 1.5, components: 100, rows: 20000}
