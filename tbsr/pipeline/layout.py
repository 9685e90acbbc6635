"""The names in an experiment's folder that both the runner and the stages know."""

MODEL, DETAILS, RESULTS, REPORT = "model", "details", "results.json", "report.html"
#: In each stage's folder: its fingerprint, its times and the digests of its files.
RECORD = "stage.json"
