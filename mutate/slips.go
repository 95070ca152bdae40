package main

import "slices"

const never, always = "false", "true"

var slips = slices.Concat(
	lockSlips, deathSlips, writeSlips, snapshotSlips, dataSlips, supervisorSlips, economySlips, failoverSlips,
	edgeSlips, documentSlips, editSlips, transactionSlips, engineSlips, partySlips,
)
