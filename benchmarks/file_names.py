"""The names of the files in a benchmark's folder. The writers take them from here."""

RECORD = "run.json"
JOURNAL = "journal.jsonl"
TRAINED_MODEL, BEST_MODEL = "model.zip", "model.best.zip"
SELECTOR = "selector.safetensors"

RUNS = "results.csv"
SUMMARIES = SUMMARY, TESTS, CURVES, CONFLICTS = "summary.csv", "tests.csv", "curves.csv", "conflicts.csv"
HISTORY, ANYTIME = "anytime_history.csv", "anytime_summary.csv"
STUDY_SUMMARIES = ("scores.csv", "importances.csv", "selection.csv", "sweep.csv")
REPORTS = MARKDOWN_REPORT, LATEX_REPORT, HTML_REPORT = "report.md", "report.tex", "report.html"
FIGURES = (
    COLORS_FIGURE := "report_colors_against_time",
    ANYTIME_FIGURE := "report_anytime",
    LEARNING_FIGURE := "report_learning_curves",
    SOLVED_FIGURE := "report_share_solved",
    SCORES_FIGURE := "report_scores",
    IMPORTANCE_FIGURE := "report_importance",
    SWEEP_FIGURE := "report_sweep",
)
FIGURE_TYPES = ("pdf", "png")
_FIGURE_FILES = tuple(f"{name}.{kind}" for name in FIGURES for kind in FIGURE_TYPES)
STAGES = SOLVERS_STAGE, SELECTION_STAGE, SWEEP_STAGE = "solvers", "selection", "sweep"
"""The clique study's subfolders, each of which holds a benchmark."""

OUTPUTS = (JOURNAL, SELECTOR, RUNS, HISTORY, ANYTIME, *SUMMARIES, *STUDY_SUMMARIES, *REPORTS, *_FIGURE_FILES)
"""Every file that a benchmark or the clique study would overwrite."""
