from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tbsr.runtime.lazy import IN_MEMORY, Spool


def test_a_spool_gives_back_what_many_threads_put_in():
    arrays = [np.full((n * 37, 100), n, np.float32) for n in range(40)]
    assert sum(array.nbytes for array in arrays) > 2 * IN_MEMORY
    spool = Spool()
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda array: spool[spool.add(array)], arrays))
    np.testing.assert_equal(found, arrays)
    assert len(list(spool)) == 40
