"""Judge results, measure rankings against the judgments, and tune or learn better ones."""

lazy from pressmark.evaluation.qrels import GRADES as GRADES
lazy from pressmark.evaluation.runner import usable_profiles as usable_profiles
