site_name: vsod
site_description: "Video salient object detection: a video in, masks of its main object out"

theme:
  name: readthedocs
  highlightjs: false  # It would load from another host.

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - index.md
  - Use:
      - segmenting.md
      - weights.md
      - export.md
      - performance.md
  - Train and score:
      - training.md
      - datasets.md
      - flow.md
      - scoring.md
  - Models:
      - gtnet.md
      - dcfnet.md
      - attach.md
  - Blocks:
      - blocks/index.md
      - blocks/temporal-block.md
      - blocks/dcfm.md
      - blocks/gate.md
      - blocks/frame-change.md
      - blocks/aspp.md
      - blocks/cross-scale.md
      - blocks/modulator.md
      - blocks/teaching.md
      - blocks/rfb.md
      - blocks/partial-decoder.md
      - blocks/holistic-attention.md
      - blocks/low-rank.md
  - API:
      - api/vsod.md
      - api/models.md
      - api/modules.md
      - api/training.md
      - api/scoring.md
      - api/flow.md
  - architecture.md
  - citations.md
