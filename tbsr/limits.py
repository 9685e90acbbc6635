"""The largest inputs that are taken. docs/limits.md gives the reasons."""

#: A training utterance.
UTTERANCE_SECONDS, UTTERANCE_WORDS = 300, 3000
#: Words in a language model, and lines in a lexicon.
VOCABULARY = 1_000_000
#: Phones in a word.
PRONUNCIATION = 200
NGRAM_ORDER = 10
NGRAMS = 50_000_000
#: An ARPA file once it is unpacked, and any other text file.
ARPA_BYTES, TEXT_BYTES = 2_000_000_000, 300_000_000
#: One of Common Voice's tables of clips.
CLIP_TABLE_BYTES = 1_000_000_000
#: A line of a text file, and the whole of one recording's transcript.
LINE_BYTES = 10_000_000
#: Characters in the id that begins a line of a table.
ID_LENGTH = 1000
