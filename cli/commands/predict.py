from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import dihedb
from dihedb.errors import DihedbError
from dihedb.files import replacing

from ..options import DEFAULT_DB, Db, Format, Jobs, Output, Scheduler
from ..output import note, progress, show, show_frames

if TYPE_CHECKING:
    import polars as pl


def _file(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", help=help)
    return option


def predict(
    fasta: Annotated[
        str | None, typer.Argument(help="A FASTA file, - for standard input, or a sequence.")
    ] = None,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="sequence, esm, esm-small, a .safetensors file, or a stored run: "
            "its id, arm or dataset/arm.",
        ),
    ] = "sequence",
    format: Format = None,
    output: Output = None,
    distributions: Annotated[
        Path | None, _file("Save the 36 × 36 Ramachandran distributions as .npz.")
    ] = None,
    plot: Annotated[Path | None, _file("Draw one sequence, as PNG, SVG or PDF.")] = None,
    talos: Annotated[
        Path | None, _file("Write one sequence's restraints as a TALOS table.")
    ] = None,
    rosetta: Annotated[Path | None, _file("Write them as Rosetta constraints.")] = None,
    offset: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=-(10**6),
            max=10**6,
            help="Add to positions in restraints and the plot.",
        ),
    ] = 0,
    max_error: Annotated[
        float, typer.Option(metavar="DEGREES", help="Restrain residues expected to be this close.")
    ] = 20.0,
    dataset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="In place of FASTA: score on this dataset's test chains."
        ),
    ] = None,
    backbone: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Read the language model from here.")
    ] = None,
    precision: Annotated[
        str, typer.Option(help="Of the language model: auto, float32, bfloat16 or int8.")
    ] = "auto",
    keep_embeddings: Annotated[
        bool, typer.Option("--keep-embeddings", help="Add new embeddings to the cache.")
    ] = False,
    db: Db = DEFAULT_DB,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Predict φ, ψ, secondary structure and accessibility from sequence."""
    from dihedb.study import predicting, predictors, restraints

    if (fasta is None) == (dataset is None):
        raise DihedbError("give a FASTA file, - or a sequence; or --dataset in its place.")
    files = [path.resolve() for path in (output, distributions, plot, talos, rosetta) if path]
    if len({*files, Path(fasta or "").resolve() if len(fasta or "") < 255 else None}) <= len(files):
        raise DihedbError("one file is named twice. Give the input and each output its own name.")
    records = predicting.read_records(fasta) if fasta is not None else []
    store = dihedb.open(db)
    predictor = predictors.load_predictor(
        model, store, backbone=backbone, precision=precision, keep_embeddings=keep_embeddings
    )
    if plot or talos or rosetta:
        predicting.network_of(predictor, "plot or restraints")
        if len(records) != 1:
            raise DihedbError("--plot, --talos and --rosetta take one sequence. Give it alone.")
    if plot:
        from dihedb.reports.style import check_figure_name

        check_figure_name(plot)
    if dataset is not None:
        from dihedb.study.benchmarking import benchmark

        if distributions:
            raise DihedbError("--distributions takes FASTA. `dihedb export` writes a dataset's.")
        with progress() as advance:
            scores = benchmark(store, predictor, dataset, jobs, scheduler, advance)
        show(scores, format, output)
        return

    def frames() -> "Iterator[pl.DataFrame]":
        with progress() as advance:
            yield from predicting.predict_frames(
                records, predictor, distributions, jobs, scheduler, advance
            )

    if not (plot or talos or rosetta):
        show_frames(frames(), format, output)
        return
    (rows,) = frames()
    for path, write in ((talos, restraints.talos_table), (rosetta, restraints.rosetta_constraints)):
        if path:
            with replacing(path) as partial:
                partial.write_text(write(rows, offset, max_error))
    if talos or rosetta:
        kept = len(rows.filter(restraints.confident(max_error)))
        note(f"Restrained {kept:,} of {len(rows):,} residues: expected error to {max_error:g}°.")
    if plot:
        from dihedb.reports.prediction_plot import plot_prediction

        plot_prediction(rows, plot, offset)
    show(rows, format, output)
