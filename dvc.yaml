# params.yaml decides which stages exist. Each stage lists its data first, then the code that it imports;
# tests/pipeline/test_deps.py keeps those lists true.
stages:
  check:
    cmd: python -m stages.check
    params: [{params.yaml: }]
    deps: [
      stages/check.py, stages/layers.py, stages/paths.py, stages/wiring.py, src/sae_fknn/errors.py,
      src/sae_fknn/validation.py, src/sae_fknn/autoencoder/settings.py, src/sae_fknn/baselines/settings.py,
      src/sae_fknn/data/settings.py, src/sae_fknn/neighbors/settings.py, src/sae_fknn/rbm/settings.py
    ]
    outs: [artifacts/checked, artifacts/settings]

  download:
    foreach: ${datasets}
    do:
      cmd: python -m stages.download ${key}
      deps: [
        artifacts/checked, "data/${key}",
        stages/download.py, stages/paths.py, stages/wiring.py, src/sae_fknn/errors.py,
        src/sae_fknn/storage.py, src/sae_fknn/validation.py, src/sae_fknn/data/download.py,
        src/sae_fknn/data/fetch.py, src/sae_fknn/data/manifest.py, src/sae_fknn/data/unpack.py
      ]
      outs: ["artifacts/downloads/${key}"]

  prepare:
    foreach: ${datasets}
    do:
      cmd: python -m stages.prepare ${key}
      params: ["datasets.${key}"]
      deps: [
        artifacts/checked, "data/${key}", "artifacts/downloads/${key}",
        stages/paths.py, stages/prepare.py, stages/wiring.py, src/sae_fknn/errors.py, src/sae_fknn/storage.py,
        src/sae_fknn/validation.py, src/sae_fknn/data/dataset.py, src/sae_fknn/data/labels.py,
        src/sae_fknn/data/prepare.py, src/sae_fknn/data/scaling.py, src/sae_fknn/data/settings.py,
        src/sae_fknn/data/readers
      ]
      outs: ["artifacts/stacks/${key}"]

  pretrain:
    foreach: ${rbms}
    do:
      cmd: python -m stages.pretrain ${key}
      params: [seed, precision, device, "rbms.${key}"]
      deps: [
        artifacts/checked, "artifacts/stacks/${item.input}",
        stages/paths.py, stages/pretrain.py, stages/training.py, stages/wiring.py, src/sae_fknn/compute.py,
        src/sae_fknn/epochs.py, src/sae_fknn/errors.py, src/sae_fknn/randomness.py, src/sae_fknn/storage.py,
        src/sae_fknn/validation.py, src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py,
        src/sae_fknn/rbm
      ]
      outs: ["artifacts/stacks/${key}"]
      plots:
        - plots/pretrain/${key}.csv: {cache: false, x: epoch, y: reconstruction_error}

  finetune:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.finetune ${key}
      params: [seed, precision, device, "autoencoders.${key}"]
      deps: [
        artifacts/checked, "artifacts/stacks/${item.top}",
        stages/finetune.py, stages/paths.py, stages/training.py, stages/wiring.py, src/sae_fknn/compute.py,
        src/sae_fknn/epochs.py, src/sae_fknn/errors.py, src/sae_fknn/randomness.py, src/sae_fknn/storage.py,
        src/sae_fknn/validation.py, src/sae_fknn/autoencoder, src/sae_fknn/data/dataset.py,
        src/sae_fknn/data/scaling.py, src/sae_fknn/rbm
      ]
      outs: ["artifacts/networks/${key}.safetensors"]
      plots:
        - plots/finetune/${key}.csv: {cache: false, x: epoch, y: loss}

  encode:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.encode ${key}
      params: [device]
      deps: [
        "artifacts/networks/${key}.safetensors", "artifacts/stacks/${item.top}",
        stages/encode.py, stages/encoded.py, stages/paths.py, stages/training.py, stages/wiring.py,
        src/sae_fknn/compute.py, src/sae_fknn/epochs.py, src/sae_fknn/errors.py, src/sae_fknn/pca.py,
        src/sae_fknn/predictions.py, src/sae_fknn/randomness.py, src/sae_fknn/storage.py,
        src/sae_fknn/validation.py, src/sae_fknn/autoencoder/network.py, src/sae_fknn/data/dataset.py,
        src/sae_fknn/data/scaling.py, src/sae_fknn/neighbors, src/sae_fknn/rbm
      ]
      outs: ["artifacts/codes/${key}"]

  classify:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.classify ${key} ${item.dataset}
      params: ["knn.${key}", "datasets.${item.dataset}"]
      deps: [
        "artifacts/codes/${key}", "artifacts/networks/${key}.safetensors",
        stages/classify.py, stages/encoded.py, stages/paths.py, stages/wiring.py, src/sae_fknn/errors.py,
        src/sae_fknn/model.py, src/sae_fknn/pca.py, src/sae_fknn/predictions.py, src/sae_fknn/storage.py,
        src/sae_fknn/validation.py, src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py,
        src/sae_fknn/data/settings.py, src/sae_fknn/neighbors
      ]
      outs: ["artifacts/predictions/${item.dataset}/${key}", "models/${key}.safetensors"]

  baseline:
    matrix:
      dataset: ${datasets}
      row: [raw_knn, raw_fknn, pca_fknn, perceptron, logistic, mlp, pca_quadratic, tangent_knn]
    cmd: python -m stages.baseline ${item.dataset} ${item.row}
    deps: [
      "artifacts/settings/${item.dataset}/${item.row}.json", "artifacts/stacks/${item.dataset}",
      "src/sae_fknn/baselines/${item.row}.py", stages/baseline.py, stages/encoded.py, stages/paths.py,
      stages/wiring.py, src/sae_fknn/compute.py, src/sae_fknn/errors.py, src/sae_fknn/pca.py,
      src/sae_fknn/predictions.py, src/sae_fknn/storage.py, src/sae_fknn/validation.py,
      src/sae_fknn/baselines/holdout.py, src/sae_fknn/baselines/settings.py, src/sae_fknn/data/dataset.py,
      src/sae_fknn/data/scaling.py, src/sae_fknn/neighbors
    ]
    outs: ["artifacts/baselines/${item.dataset}/${item.row}.safetensors"]

  pretrained:
    foreach: ${datasets}
    do:
      cmd: python -m stages.baseline ${key} pretrained_fknn
      deps: [
        "artifacts/settings/${key}/pretrained_fknn.json", "artifacts/codes/${key}/pretrained.safetensors",
        stages/baseline.py, stages/encoded.py, stages/paths.py, stages/wiring.py, src/sae_fknn/errors.py,
        src/sae_fknn/pca.py, src/sae_fknn/predictions.py, src/sae_fknn/storage.py, src/sae_fknn/validation.py,
        src/sae_fknn/baselines/settings.py, src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py,
        src/sae_fknn/neighbors
      ]
      outs: ["artifacts/baselines/${key}/pretrained_fknn.safetensors"]

  table:
    foreach: ${datasets}
    do:
      cmd: python -m stages.table ${key} ${item.table}
      deps: [
        "artifacts/predictions/${key}/${key}", "artifacts/baselines/${key}",
        stages/paths.py, stages/rows.py, stages/table.py, stages/wiring.py, src/sae_fknn/errors.py,
        src/sae_fknn/predictions.py, src/sae_fknn/scores.py, src/sae_fknn/storage.py,
        src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py
      ]
      metrics:
        - metrics/${item.table}.json: {cache: false}
      plots:
        - metrics/${item.table}.csv: {cache: false, template: bar_horizontal, x: error_pct, y: row}

  beyond:
    cmd: python -m stages.beyond
    params: [autoencoders]
    deps: [
      artifacts/checked, artifacts/predictions,
      stages/beyond.py, stages/paths.py, stages/rows.py, stages/wiring.py, src/sae_fknn/errors.py,
      src/sae_fknn/predictions.py, src/sae_fknn/scores.py, src/sae_fknn/storage.py,
      src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py
    ]
    metrics:
      - metrics/beyond.json: {cache: false}

  curves:
    foreach: ${datasets}
    do:
      cmd: python -m stages.curves ${key}
      params: ["knn.${key}"]
      deps: [
        "artifacts/codes/${key}", "artifacts/predictions/${key}/${key}",
        stages/curves.py, stages/encoded.py, stages/paths.py, stages/wiring.py, src/sae_fknn/csv_text.py,
        src/sae_fknn/errors.py, src/sae_fknn/pca.py, src/sae_fknn/predictions.py, src/sae_fknn/storage.py,
        src/sae_fknn/validation.py, src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py,
        src/sae_fknn/neighbors, src/sae_fknn/reporting/plot_data.py
      ]
      plots:
        - plots/confusion/${key}.csv: {cache: false, template: plots/templates/confusion.json, x: predicted, y: actual}
        - plots/votes/${key}.csv: {cache: false, template: plots/templates/votes.json, x: k, y: val_error_pct}

  exhibit:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.exhibit ${key} ${item.dataset}
      params: ["autoencoders.${key}", "knn.${key}"]
      deps: [
        "artifacts/stacks/${item.dataset}", "artifacts/stacks/${item.top}", "artifacts/networks/${key}.safetensors",
        "artifacts/codes/${key}", "artifacts/predictions/${item.dataset}/${key}",
        "plots/pretrain/${item.top}.csv", "plots/finetune/${key}.csv", "artifacts/settings/${item.dataset}/links.json",
        stages/encoded.py, stages/exhibit.py, stages/layers.py, stages/paths.py, stages/report_files.py,
        stages/wiring.py, src/sae_fknn/compute.py, src/sae_fknn/epochs.py, src/sae_fknn/errors.py,
        src/sae_fknn/pca.py, src/sae_fknn/predictions.py, src/sae_fknn/randomness.py, src/sae_fknn/storage.py,
        src/sae_fknn/validation.py, src/sae_fknn/autoencoder/network.py, src/sae_fknn/autoencoder/settings.py,
        src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py, src/sae_fknn/neighbors, src/sae_fknn/rbm,
        src/sae_fknn/reporting/exhibit.py, src/sae_fknn/reporting/selection.py
      ]
      outs: ["artifacts/exhibits/${item.dataset}/${key}.safetensors"]

  report:
    foreach: ${datasets}
    do:
      cmd: python -m stages.report ${key}
      deps: [
        "artifacts/exhibits/${key}", "artifacts/predictions/${key}", "artifacts/baselines/${key}",
        "plots/votes/${key}.csv", "artifacts/settings/${key}/links.json",
        stages/paths.py, stages/report.py, stages/report_files.py, stages/rows.py, stages/wiring.py,
        src/sae_fknn/csv_text.py, src/sae_fknn/errors.py, src/sae_fknn/pca.py, src/sae_fknn/predictions.py,
        src/sae_fknn/scores.py, src/sae_fknn/storage.py, src/sae_fknn/validation.py,
        src/sae_fknn/data/dataset.py, src/sae_fknn/data/scaling.py, src/sae_fknn/neighbors,
        src/sae_fknn/reporting/canvas.py, src/sae_fknn/reporting/charts.py,
        src/sae_fknn/reporting/code_map.py, src/sae_fknn/reporting/exhibit.py,
        src/sae_fknn/reporting/markdown.py, src/sae_fknn/reporting/pictures.py,
        src/sae_fknn/reporting/plot_data.py, src/sae_fknn/reporting/published.py,
        src/sae_fknn/reporting/report.py, src/sae_fknn/reporting/tables.py, src/sae_fknn/reporting/verdicts.py
      ]
      outs:
        - reports/${key}: {cache: false}
