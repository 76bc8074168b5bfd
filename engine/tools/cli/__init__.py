"""The `ecliptic` command.

`main` is the entry point. Each command is a function in the module of its name, such as `play` or `build`.
typer makes its options from the function's parameters, and its help from the docstring. The rest is shared:

- `options` has the parameters that several commands take, and `apps` makes an App from them.
- `plugins` loads the files given with `--plugin` and reloads them when they are saved, with `rebinding`.
- `media_files` writes pictures and clips, `progress` shows a build's steps, and `template` is a new game.

Every command's module is imported at each launch, so a command imports anything slow inside its function.
"""
