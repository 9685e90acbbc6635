"""The transcripts that may lie beside a recording, tbsr's own drafts among them."""
