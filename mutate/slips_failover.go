package main

var failoverSlips = []slip{
	{
		name: "no read is confirmed", file: "internal/commit/durable.go",
		at: "if «!op.Backend.Traits.EarlyReads» {", condition: always,
	},
	{
		name: "a read is confirmed by another version", file: "internal/commit/durable.go",
		at: "&& «entry.Version != version» {", condition: never,
	},
	{
		name: "a recognised write's record is not confirmed", file: "internal/commit/commit.go",
		at:         "«return c.confirm(c.token != \"\" && !c.hasSession)»",
		statements: "c.Landed = true; return nil",
	},
	{
		name: "a lost answer is judged without a fence", file: "internal/commit/commit.go",
		at: "&& «!c.doubt.baseRetired»:", condition: never,
	},
	{
		name: "a repeat is believed at once", file: "internal/once/once.go",
		at: "Used || err != nil {\n\t\t\t" +
			"«return commit.Write{Action: commit.Confirm, MayRewrite: true}, err»",
		statements: "return commit.Write{Action: commit.Skip}, err",
	},
	{
		name: "a repeat on a busy key never ends", file: "internal/commit/commit.go",
		at: "if «c.overtaken» &&", condition: never,
	},
	{
		name: "a trade's outcome is believed at once", file: "internal/trade/journal.go",
		at: "«return commit.Confirm, nil»", statements: "return commit.Skip, nil",
	},
	{
		name: "a rescuer believes an unconfirmed takeover", file: "internal/offline/rescue.go",
		at:         "back to that server.\n\t\t\t«return commit.Write{Action: commit.Confirm}, nil»",
		statements: "return commit.Write{Action: commit.Skip}, nil",
	},
	{
		name: "unconfirmed ids are archived", file: "internal/once/archive.go",
		at: "«if err := commit.CheckDurable(op, key, found.Version); err != nil {\n\t\treturn next, err\n\t}»",
	},
	{
		name: "an unconfirmed refusal is final", file: "internal/mail/deliver.go",
		at: "if «archived» &&", condition: never,
	},
	{
		name: "an outbox whose clearing is undone stays full", file: "internal/commit/commit.go",
		at: "case «ops.MayLand(err)»:", condition: "ops.MayLand(err) && write.Mark != Mark{}",
	},
	{
		name: "a durable read is a plain one", file: "internal/commit/durable.go",
		at: "«return Write{Action: Confirm}, nil»", statements: "return Write{Action: Skip}, nil",
	},
	{
		name: "a save's last read is not confirmed", file: "actors/write.go",
		at:         "before the session ends.\n\t\t\t«return commit.Write{Action: commit.Confirm}, nil»",
		statements: "return commit.Write{Action: commit.Skip}, nil",
	},
}
