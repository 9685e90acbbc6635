"""The known corpora, from their published form to Kaldi data folders."""
