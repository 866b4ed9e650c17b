site_name: linernotes
site_description: Explainable music tagging
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
hooks: [docs/generated.py]
exclude_docs: |
  *.py
  __pycache__/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core]
          options: {show_root_heading: true, show_root_full_path: false, show_source: false, heading_level: 3}
markdown_extensions: [tables, pymdownx.superfences, {toc: {permalink: true}}]
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
nav:
  - Getting started: index.md
  - Using it:
      - labels.md
      - audit.md
      - pipelines.md
      - evaluation.md
      - reasons.md
      - library.md
      - collections.md
      - python.md
  - Plugins:
      - plugins/default-extractors.md
      - plugins/concepts.md
      - plugins/classifiers.md
      - plugins/essentia.md
      - plugins/librosa.md
      - plugins/note-network.md
      - plugins/harmony.md
      - plugins/perceptual.md
      - plugins/tagger.md
      - plugins/paper-classifiers.md
      - plugins/gp.md
      - plugins/formula.md
      - plugins/weighters.md
      - plugins/optimizers.md
      - plugins/mlp.md
      - plugins/deep.md
  - Extending it:
      - writing-a-plugin.md
      - architecture.md
  - Reference:
      - commands.md
      - components.md
      - api.md
      - model-format.md
      - papers.md
      - figures.md
