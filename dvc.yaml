# params.yaml decides which stages exist. `check` writes each a fingerprint of the code that it runs,
# so no other stage names a source file. docs/pipeline.md describes them.
vars: [study/baselines/rows.yaml]
stages:
  check:
    cmd: python -m stages.check
    deps: [params.yaml, constraints.txt, src/sae_fknn, stages, study]
    outs:
      # `persist` keeps DVC from restoring this stage in place of running it.
      - artifacts/fingerprints: {persist: true}

  download:
    foreach: ${datasets}
    do:
      cmd: python -m stages.download ${key}
      meta: {needs_network: true}  # so a sweep runs it on this machine, and not on a worker
      deps: ["artifacts/fingerprints/download.${key}", "data/${key}"]
      outs: ["artifacts/downloads/${key}"]

  prepare:
    foreach: ${datasets}
    do:
      cmd: python -m stages.prepare ${key}
      params: ["datasets.${key}"]
      deps: ["artifacts/fingerprints/prepare.${key}", "data/${key}", "artifacts/downloads/${key}"]
      outs: ["artifacts/stacks/${key}.safetensors"]

  pretrain:
    foreach: ${rbms}
    do:
      cmd: python -m stages.pretrain ${key}
      params: [seed, precision, device, "rbms.${key}"]
      deps: ["artifacts/fingerprints/pretrain.${key}", "artifacts/stacks/${item.input}.safetensors"]
      outs: ["artifacts/stacks/${key}.safetensors"]
      plots:
        - plots/pretrain/${key}.csv: {cache: false, x: epoch, y: reconstruction_error}

  finetune:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.finetune ${key}
      params: [seed, precision, device, "autoencoders.${key}"]
      deps: ["artifacts/fingerprints/finetune.${key}", "artifacts/stacks/${item.top}.safetensors"]
      outs: ["artifacts/networks/${key}.safetensors"]
      plots:
        - plots/finetune/${key}.csv: {cache: false, x: epoch, y: loss}

  encode:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.encode ${key} ${item.top}
      deps:
        - artifacts/fingerprints/encode.${key}
        - artifacts/stacks/${item.top}.safetensors
        - artifacts/networks/${key}.safetensors
      outs: ["artifacts/codes/${key}"]

  classify:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.classify ${key}
      params: ["knn.${key}"]
      deps:
        - artifacts/fingerprints/classify.${key}
        - artifacts/networks/${key}.safetensors
        - artifacts/codes/${key}
      outs: ["artifacts/predictions/${item.dataset}/${key}", "models/${key}.safetensors"]

  pretrained:
    foreach: ${datasets}
    do:
      cmd: python -m stages.pretrained ${key}
      deps: ["artifacts/fingerprints/pretrained.${key}", "artifacts/codes/${key}/pretrained.safetensors"]
      outs: ["artifacts/baselines/${key}/pretrained_fknn.safetensors"]

  baseline:
    matrix:
      dataset: ${datasets}
      row: ${baseline_rows}
    cmd: python -m stages.baseline ${item.dataset} ${item.row}
    deps: ["artifacts/fingerprints/baseline.${key}", "artifacts/stacks/${item.dataset}.safetensors"]
    outs: ["artifacts/baselines/${item.dataset}/${item.row}.safetensors"]

  table:
    foreach: ${datasets}
    do:
      cmd: python -m stages.table ${key} ${item.table}
      deps: ["artifacts/fingerprints/table.${key}", "artifacts/predictions/${key}/${key}", "artifacts/baselines/${key}"]
      metrics:
        - metrics/${item.table}.json: {cache: false}
      plots:
        - metrics/${item.table}.csv: {cache: false, template: bar_horizontal, x: error_pct, y: row}

  beyond:
    foreach: ${datasets}
    do:
      cmd: python -m stages.beyond ${key}
      deps: ["artifacts/fingerprints/beyond.${key}", "artifacts/predictions/${key}"]
      metrics:
        - metrics/beyond/${key}.json: {cache: false}
      plots:
        - metrics/beyond/${key}.csv: {cache: false, template: bar_horizontal, x: error_pct, y: row}

  curves:
    foreach: ${datasets}
    do:
      cmd: python -m stages.curves ${key}
      deps:
        - artifacts/fingerprints/curves.${key}
        - artifacts/codes/${key}/finetuned.safetensors
        - artifacts/predictions/${key}/${key}
      plots:
        - plots/confusion/${key}.csv: {cache: false, template: plots/templates/confusion.json, x: predicted, y: actual}
        - plots/votes/${key}.csv: {cache: false, template: plots/templates/votes.json, x: k, y: val_error_pct}

  widths:
    foreach: ${datasets}
    do:
      cmd: python -m stages.widths ${key}
      deps: ["artifacts/fingerprints/widths.${key}", "artifacts/codes/${key}"]
      plots:
        - plots/widths/${key}.csv: {cache: false, x: width, y: sae_error_pct}

  labels:
    foreach: ${datasets}
    do:
      cmd: python -m stages.labels ${key}
      deps: ["artifacts/fingerprints/labels.${key}", "artifacts/stacks/${key}.safetensors"]
      plots:
        - plots/labels/${key}.csv: {cache: false, template: scatter, x: labels_per_class, y: error_pct}

  exhibit:
    foreach: ${autoencoders}
    do:
      cmd: python -m stages.exhibit ${key} ${item.dataset}
      deps:
        - artifacts/fingerprints/exhibit.${key}
        - artifacts/networks/${key}.safetensors
        - artifacts/codes/${key}/finetuned.safetensors
        - artifacts/predictions/${item.dataset}/${key}
      outs: ["artifacts/exhibits/${item.dataset}/${key}.safetensors"]

  report:
    foreach: ${datasets}
    do:
      cmd: python -m stages.report ${key}
      deps:
        - artifacts/fingerprints/report.${key}
        - artifacts/exhibits/${key}
        - artifacts/predictions/${key}
        - artifacts/baselines/${key}
        - plots/votes/${key}.csv
        - plots/widths/${key}.csv
        - plots/labels/${key}.csv
      outs:
        - reports/${key}: {cache: false}
