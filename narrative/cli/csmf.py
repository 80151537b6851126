import click

command = click.Command("csmf")
