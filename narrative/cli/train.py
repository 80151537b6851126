import click

command = click.Command("train")
