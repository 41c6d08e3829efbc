site_name: Popcorn to GPT
site_description: From a first CUDA kernel to a real GPT-2
site_dir: build/book
strict: true
exclude_docs: |
  runs.txt
validation:
  anchors: warn

theme:
  name: material
  custom_dir: tools/book/theme
  font: false
  icon:
    logo: material/popcorn
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.top
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
      toggle: { icon: material/weather-night, name: Dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
      toggle: { icon: material/weather-sunny, name: Light mode }

extra_css: [book.css]
extra:
  polyfills: [iframe-worker.js]
plugins: [search, offline]
hooks: [tools/book/hooks.py]

markdown_extensions:
  - md_in_html
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      toc_depth: 2
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }
