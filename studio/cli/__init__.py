"""The `dreamve` command. Each command imports what it needs as it runs, so that help comes at once."""

import sys
from typing import Annotated

import typer

from engine.collector import spare_start_and_exit
from engine.errors import Cancelled, UserError
from studio.cli import animating, comparing, doctor, editing, materials, pairs, scoring, synthesis, training, users
from studio.cli.console import complain

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    """Edit photos and videos by instruction, and train editors. Without a command, opens the studio."""
    if context.invoked_subcommand is None:
        studio()


@app.command()
def studio(
    host: Annotated[str, typer.Option(help="Any other address needs users, or --public.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default, the first free from 7860.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    public: Annotated[bool, typer.Option("--public", help="A demo for anyone: no login, and editing only.")] = False,
) -> None:
    """Open the studio."""
    from studio.page.server import serve

    serve(host, port, open_browser=browser, public=public)


app.command()(editing.edit)
app.add_typer(materials.materials, name="materials")
app.add_typer(synthesis.synth, name="synth")
app.add_typer(pairs.pairs, name="pairs")
pairs.pairs.command("score")(scoring.score_pairs)
app.command()(training.train)
app.command()(scoring.score)
app.command()(comparing.compare)
app.command()(animating.animate)
app.command()(animating.compare_modes)
app.add_typer(users.users, name="users")
app.command()(doctor.download)
app.command()(doctor.doctor)


def main() -> None:
    spare_start_and_exit()
    try:
        app()
    except UserError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
    except Cancelled:
        sys.exit(130)
