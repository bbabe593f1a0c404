"""Judgements of one or two cues, for the perception models."""
