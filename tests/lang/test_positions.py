from collections import Counter

from tbsr.lang.lexicon import read_lexicon
from tbsr.lang.positions import Inventory, suits_positions, with_positions


def test_a_place_gets_a_phone_only_if_the_training_words_cover_it(tmp_path):
    path = tmp_path / "lexicon.txt"
    path.write_text("A EY\nT T IY\nEIGHTY EY T IY\nEAT IY T\nOH OW\nEIGHT EY T\nEIGHT EY\n")
    said = Counter({"t": 40, "A": 30, "EIGHTY": 20, "EAT": 2, "EIGHT": 99, "UNHEARD": 50})
    lexicon = with_positions(read_lexicon(path), said)
    spelt = {
        w: " ".join(lexicon.phones[p] for p in v[0].phones) for w, v in lexicon.entries.items()
    }
    assert spelt["A"] == "EY_S"
    assert spelt["T"] == "T_B IY_E"
    assert spelt["EIGHTY"] == "EY_B T_I IY_E"
    assert spelt["EAT"] == "IY_E T_B"
    assert spelt["OH"] == "OW"


def test_positions_suit_few_words_that_are_said_often():
    assert suits_positions(Counter(dict.fromkeys(map(str, range(100)), 50)))
    assert not suits_positions(Counter(dict.fromkeys(map(str, range(100)), 3)))
    assert not suits_positions(Counter(dict.fromkeys(map(str, range(5000)), 50)))


def test_a_common_homophone_ends_in_its_own_phone_in_any_lexicon(tmp_path):
    (tmp_path / "lexicon").write_text("O OW\nOH OW\nOWE OW\nGO G OW\n")
    given = read_lexicon(tmp_path / "lexicon")
    final = with_positions(given, Counter(O=30, oh=10, OWE=9, GO=12))
    inventory = Inventory.of(given, final)
    said = {word: ways[0].phones for word, ways in final.entries.items()}
    assert said["O"] == said["OWE"] != said["OH"]
    for word, (way,) in given.entries.items():
        assert [inventory.plain[p] for p in said[word]] == [given.phones[p] for p in way.phones]
        assert inventory.spell(word.lower(), way.phones, given.phones) == said[word]
