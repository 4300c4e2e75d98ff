import pytest

from sae_fknn.data.readers.read import read_for_model, read_labelled
from sae_fknn.spec.data import ReadOptions


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads text as a training table, or as rows for the model that has `schema`."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, schema=None, labelled=True, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if schema:
            return read_for_model(path, schema, ReadOptions(**options), labelled=labelled)
        return read_labelled(path, ReadOptions(**options))[0]

    return read
