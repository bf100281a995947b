site_name: midrib
site_description: The skeletons of the objects in a photograph, with their thickness
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - page.md
  - reading.md
  - measuring.md
  - training.md
  - scoring.md
  - scaling.md
  - formats.md
  - models.md
  - papers.md
  - benchmarks.md
  - commands.md
  - python.md
  - architecture.md
