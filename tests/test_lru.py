from magickcl.lru import LRU


def test_what_was_used_lately_outlasts_the_rest():
    cache = LRU(3)
    for key in "abc":
        cache.put(key, key.upper())
    assert cache.get("a") == "A"
    cache.put("d", "D")
    assert [cache.get(key) for key in "abcd"] == ["A", None, "C", "D"]


def test_sizes_count_and_the_newest_always_stays():
    cache = LRU(10)
    cache.put("small", 1, 4)
    assert cache.put("small", 2, 4) == 1
    cache.get("small")
    cache.put("huge", 3, 99)
    assert (cache.count, cache.get("huge")) == (1, 3)
