import numpy as np

from ideamine.search.backends import OnnxEmbedder
from ideamine.search.token_table import TokenTable
from tests.support.sandbox import EMBEDDING_MODEL


def test_the_default_model_has_its_table_found():
    (rows,) = TokenTable(EMBEDDING_MODEL / "onnx" / "model_quantized.onnx").rows.values()
    assert rows.shape == (30_522, 384)


def test_a_mapped_table_gives_the_same_vectors_also_after_it_was_let_go():
    plain = OnnxEmbedder(EMBEDDING_MODEL, 256)
    mapped = OnnxEmbedder(EMBEDDING_MODEL, 256, is_ours=True)
    for text in ("why does the deploy fail on Fridays?", "Zoë’s 東京 trip " * 100):
        assert np.array_equal(mapped.embed([text], 1), plain.embed([text], 1))
        mapped.release_memory()
