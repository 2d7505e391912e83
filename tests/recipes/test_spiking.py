import lawgold as lg


def test_spiking_vs_rate_pairs_the_two_learners(tmp_path):
    small = {"replicates": 2, "trials": 8, "learner.neurons": 50, "task.duration": 0.1}
    test = {"evaluation.levels": 2, "evaluation.trials_per_level": 3, "record.weights": True}
    report = lg.reproduce("spiking-vs-rate", small | test, workers=1)
    start = report.results["learners"].weights_curve.isel(checkpoint=0)
    assert (start.sel(kind="mt") == start.sel(kind="spiking")).all()
    assert list(report.tables["learners"].learner) == ["rate", "spiking"]
    assert [len(ax.containers) for ax in report.figures["curves"].axes] == [2, 2, 2]
