"""The Compare tab, and what it shares with `dreamve compare`: finding cases, and the exports."""
