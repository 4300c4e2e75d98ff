"""The flags, made from the fields of the settings classes, and the way back from flags to settings."""

import argparse
import re
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args, get_origin

from sae_fknn.errors import UserError
from sae_fknn.spec.base import Settings
from sae_fknn.spec.data import DataSettings, ReadOptions
from sae_fknn.spec.options import SECTIONS, Options
from sae_fknn.spec.vote import VoteSettings
from sae_fknn.version import VERSION

_FIELDS = DataSettings.model_fields | Options.model_fields
_LISTS = ("ignore", "keep", "words", "missing", "augment")  # a repeated flag adds to these
_DATA_HELP = "a table (CSV, Excel, Parquet, ARFF), an .npz file, or a folder of pictures or IDX files"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.endswith("expected one argument"):
            message += " (join one that starts with a minus sign by =, as in --missing=-1,-9)"
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="sae-fknn", description="Fuzzy kNN on the codes of a stacked autoencoder.")
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, usage: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(
            name, prog=f"sae-fknn {name}", usage=f"%(prog)s {usage} [options]",
            help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False,
        )  # fmt: skip
        if usage.startswith("MODEL"):
            command.add_argument("model", type=Path, metavar="MODEL", help="a file from fit or the pipeline")
            _add_flags(command, ["device"])
            command.add_argument(
                "--backbone", metavar="NAME", help="where to find the model's backbone, if it has one"
            )
        command.add_argument("data", type=Path, metavar="DATA", help=_DATA_HELP)
        command.add_argument("-q", "--quiet", action="store_true", help="show warnings, but no progress")
        _add_flags(command.add_argument_group("reading (default: detected)"), list(ReadOptions.model_fields))
        return command

    fit = add_command("fit", "DATA --out MODEL", "train a model, and print its held-out error")
    add = add_command("add", "MODEL DATA --out FILE", "add examples or whole classes, without training")
    for command in (fit, add):
        command.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model to write")
    splitting = [name for name in DataSettings.model_fields if name not in ReadOptions.model_fields]
    _add_flags(fit.add_argument_group("splitting and scaling"), splitting)
    _add_training_flags(fit)

    evaluate = add_command("evaluate", "MODEL DATA", "print a model's error on labelled data")
    for command in (fit, evaluate):
        command.add_argument("--json", action="store_true", help="print the result as JSON, for programs")
    predict = add_command("predict", "MODEL DATA", "print each row's label and class memberships as CSV")
    predict.add_argument("--neighbors", action="store_true", help="add the neighbours behind each answer")
    add_command("encode", "MODEL DATA", "print each row's code as CSV")
    audit = add_command("audit", "DATA", "print the rows as CSV, with the most doubtful labels first")
    audit.epilog = "--sheet FILE.png draws the most doubtful pictures beside their neighbours."
    _add_flags(audit, ["scaling"])
    _add_training_flags(audit)
    return parser


def _add_training_flags(command: argparse.ArgumentParser) -> None:
    training, vote = (
        command.add_argument_group("training (default: follows the data)"),
        VoteSettings.model_fields,
    )
    _add_flags(training, [name for name in Options.model_fields if name not in {*SECTIONS, *vote}])
    training.add_argument(
        "--set", action="append", default=[], metavar="SECTION.KEY=VALUE",
        help="any other setting of rbm, patch or finetune, such as finetune.dropout=0.1",
    )  # fmt: skip
    _add_flags(command.add_argument_group("vote (default: chosen on held-out rows)"), list(vote))


def _add_flags(group: Any, names: list[str]) -> None:
    """Values stay text, so that the settings classes check them as they check params.yaml."""
    for name in names:
        field = _FIELDS[name]
        kinds = (field.annotation, *get_args(field.annotation))
        words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
        is_choice = words and words[0].isalpha() and words != ["auto"]
        how: dict[str, Any] = {"metavar": "|".join(words) if is_choice else "VALUE"}
        if name in _LISTS:
            how["action"] = "append"
        if bool in kinds:
            how = {"action": argparse.BooleanOptionalAction}
        group.add_argument(flag(name), help=(field.description or "").replace("%", "%%"), **how)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def with_flags(message: str) -> str:
    """Messages name an option as `label`. Here it is spelt --label."""
    return re.sub(
        r"`(\w+)`",
        lambda match: flag(match[1]) if match[1].removeprefix("no_") in _FIELDS else match[0],
        message,
    )


def given(kind: type[Settings], arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        name: ",".join(value) if name in _LISTS else value
        for name, value in vars(arguments).items()
        if name in kind.model_fields and value is not None
    }


def settings_from[AnySettings: Settings](kind: type[AnySettings], values: dict[str, Any]) -> AnySettings:
    try:
        return kind.parse(values, "")
    except UserError as error:
        starts_with_section = str(error).startswith(tuple(f"{name}:" for name in SECTIONS))
        message = re.sub(r"^\w+(?=[.:])", lambda match: flag(match[0]), str(error))
        raise UserError(f"--set {error}" if starts_with_section else message) from None


def options_from(arguments: argparse.Namespace) -> Options:
    values = given(Options, arguments)
    for assignment in arguments.set:
        match = re.fullmatch(rf"({'|'.join(SECTIONS)})\.(\w+)=(.+)", assignment)
        if not match:
            raise UserError(
                f"--set takes rbm.KEY=VALUE, patch.KEY=VALUE or finetune.KEY=VALUE, not {assignment!r}."
            )
        values.setdefault(match[1], {})[match[2]] = match[3]
    return settings_from(Options, values)
