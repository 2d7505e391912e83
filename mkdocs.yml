site_name: lawgold
site_dir: build/site
strict: true
use_directory_urls: false  # so that the site also opens from a folder
exclude_docs: "*.py"
hooks: [docs/site_hooks.py]
validation:
  omitted_files: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # it would come from the network

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # as on GitHub

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/site_hooks.py]
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_bases: false
            show_source: false
            separate_signature: true

nav:
  - Start:
      - index.md
      - gallery.md
      - tutorials/eighty-five.md
      - tutorials/transfer.md
      - tutorials/own-rule.md
      - tutorials/observer.md
  - Simulate a study:
      - experiments.md
      - schedules.md
      - designs.md
      - choices.md
      - scans.md
      - cluster.md
      - results.md
  - Test your own idea:
      - rules.md
      - phenomena.md
      - own.md
  - Work with real observers:
      - tables.md
      - fitting.md
      - infer.md
      - staircase.md
  - Choose an error rate:
      - rule.md
      - analytic.md
      - prediction.md
  - Know the models:
      - model.md
      - lawgold2009.md
      - spiking.md
      - baselines.md
  - Look up:
      - parameters.md
      - api.md
      - speed.md
      - architecture.md
      - CHANGELOG.md
