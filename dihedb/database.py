"""Everything that the command line does to a database, as methods of one object."""

from typing import TYPE_CHECKING

from dihedb.lazy import Method
from dihedb.store.store import Store

if TYPE_CHECKING:
    from dihedb import demo as walkthrough
    from dihedb.ingest import pipeline, removal
    from dihedb.reports import page, tables
    from dihedb.reports import ramachandran as plots
    from dihedb.study import (
        checking,
        datasets,
        deleting,
        distogram_training,
        experiments,
        exporting,
        fold_runs,
        scoring,
        training,
    )


class Database(Store):
    """A dihedb file. It is locked only while a method reads or writes, and needs no closing."""

    if TYPE_CHECKING:
        demo = walkthrough.demo
        ingest = pipeline.ingest
        remove = removal.remove
        dataset = datasets.dataset
        delete_dataset = deleting.delete_dataset
        export = exporting.export
        train = training.train
        study = experiments.study
        score = scoring.score
        check = checking.check
        fold_dataset = fold_runs.fold_dataset
        train_distogram = distogram_training.train_distogram
        report = tables.report
        html = page.html
        ramachandran = plots.ramachandran
    else:
        demo = Method("demo:demo")
        ingest = Method("ingest.pipeline:ingest")
        remove = Method("ingest.removal:remove")
        dataset = Method("study.datasets:dataset")
        delete_dataset = Method("study.deleting:delete_dataset")
        export = Method("study.exporting:export")
        train = Method("study.training:train")
        study = Method("study.experiments:study")
        score = Method("study.scoring:score")
        check = Method("study.checking:check")
        fold_dataset = Method("study.fold_runs:fold_dataset")
        train_distogram = Method("study.distogram_training:train_distogram")
        report = Method("reports.tables:report")
        html = Method("reports.page:html")
        ramachandran = Method("reports.ramachandran:ramachandran")
