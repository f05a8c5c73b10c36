from typer.main import get_command

from hexacue.cli.main import app


def parse(words):
    """The values that the real command line finds in the words after `hexacue`. Nothing is run."""
    command, words = get_command(app), list(words)
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    assert not hasattr(command, "commands"), f"{words} names no command"
    return command.make_context(command.name, words).params
