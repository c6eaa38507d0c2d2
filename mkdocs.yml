site_name: gym-gcp
site_description: Reinforcement learning for graph coloring
strict: true
use_directory_urls: false # so that the built pages open from a folder, without a server

theme:
  name: material
  font: false # the default fonts come from the network
  features: [content.code.copy, navigation.sections, navigation.footer]

nav:
  - Start:
      - Overview: index.md
      - Installing: install.md
      - How it works: how_it_works.md
      - Glossary: glossary.md
  - Use:
      - Environments: environments.md
      - Your own graphs: data_sets.md
      - The LOMAC agent: agent.md
      - Your own training: training.md
      - The shipped policy: model.md
      - Training on a GPU: gpu.md
      - Other libraries: libraries.md
      - Solvers: solvers.md
      - Real problems: problems.md
      - Constraints: constraints.md
      - The learned search: learned_search.md
      - File formats: formats.md
      - Benchmarks: benchmarks.md
      - Comparing your methods: comparing.md
  - Extend:
      - Using your own network: networks.md
      - Adding an environment: new_environment.md
      - Adding a solver: new_solver.md
      - Architecture: architecture.md
  - Research:
      - Results: results.md
      - Learning from the paper's reward: paper_agent.md
      - The paper's baselines: baselines.md
      - The clique study: cliques.md
      - Departures from the papers: paper.md
      - Performance: performance.md
      - Beside other packages: comparison.md
  - API reference:
      - gym_gcp: reference/gym_gcp.md
      - gym_gcp.problems: reference/problems.md
      - gym_gcp.envs: reference/envs.md
      - gym_gcp.wrappers: reference/wrappers.md
      - gym_gcp.agents: reference/agents.md
      - gym_gcp.benchmarks: reference/benchmarks.md
      - gym_gcp.solvers: reference/solvers.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

exclude_docs: |
  *.py
  __pycache__/

hooks: [docs/reference/sources.py]
watch: [agents, benchmarks, gym_gcp, wrappers]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            allow_inspection: false
            docstring_section_style: list
            filters: ["!^_"]
            group_by_category: false
            inherited_members: [potential, colors, classes, to_json, save, plot]
            members_order: [__all__, source]
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_toc_entry: false
            show_source: false
