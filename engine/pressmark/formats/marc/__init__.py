"""MARC 21 and UNIMARC, in every serialisation."""
