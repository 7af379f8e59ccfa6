"""Answers to questions from the records' summaries and full text, each with a verbatim quotation."""

lazy from pressmark.answering.answer import Answer as Answer
lazy from pressmark.answering.answer import AnswerModels as AnswerModels
lazy from pressmark.answering.answer import Citation as Citation
lazy from pressmark.answering.pipeline import ask as ask
lazy from pressmark.answering.pipeline import load_answer_models as load_answer_models
