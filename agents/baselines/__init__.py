"""The paper's learned and language-model baselines."""
