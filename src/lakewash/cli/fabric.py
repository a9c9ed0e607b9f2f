"""The commands that drive Microsoft Fabric."""

import typer

app = typer.Typer(help="Drive Microsoft Fabric.", no_args_is_help=True)
