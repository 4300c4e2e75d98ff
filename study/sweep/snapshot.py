"""The files that git tracks, as they stand now, and the experiments that are made from copies of them."""

import shutil
from pathlib import Path

from dvc.repo import Repo
from dvc.repo.experiments.refs import ExpRefInfo
from dvc.repo.experiments.utils import get_random_exp_name

from study.git import git


class Snapshot:
    """It has a git index of its own, so the workspace and its index are only read."""

    def __init__(self, workspace: Repo, scratch: Path) -> None:
        git("var", "GIT_COMMITTER_IDENT")  # without one, no experiment could be kept
        self._scm, self._head, self._index = workspace.scm, git("rev-parse", "HEAD"), scratch / "index"
        self._git_dir = git("rev-parse", "--absolute-git-dir")
        self.project = Path(git("rev-parse", "--show-prefix"))  # within the git repository
        # The copy keeps its time, by which git knows which files to read again.
        shutil.copy2(git("rev-parse", "--git-path", "index"), self._index)
        top = Path(git("rev-parse", "--show-toplevel"))
        self._in(top, "add", "--update")
        self._tree = self._in(top, "write-tree")

    def copy_to(self, folder: Path) -> None:
        folder.mkdir()
        self._in(folder, "read-tree", self._tree)
        self._in(folder, "checkout-index", "--all")

    def commit(self, folder: Path, message: str) -> str:
        """The name of an experiment with these files. An equal one is not made twice."""
        self._in(folder, "read-tree", self._tree)
        self._in(folder, "add", "--all")
        tree = self._in(folder, "write-tree")
        listed = git("for-each-ref", "--format=%(tree) %(refname:lstrip=4)", str(ExpRefInfo(self._head)))
        if name := dict(line.split() for line in listed.splitlines()).get(tree):
            return name
        name = get_random_exp_name(self._scm, self._head)
        commit = git("commit-tree", "--no-gpg-sign", tree, "-p", self._head, "-m", message)
        git("update-ref", str(ExpRefInfo(self._head, name)), commit)
        return name

    def _in(self, folder: Path, *arguments: str) -> str:
        places = {"GIT_DIR": self._git_dir, "GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(self._index)}
        return git(*arguments, cwd=folder, **places)
