// Package keepblox keeps players' data for a game server, so that no player
// loses progress and no item is duplicated.
//
// # Sessions
//
// A process starts one [Server] on a back end, such as services/sqlite, and
// opens a [Store] for each kind of data. [Store.Load] locks a player's key and
// returns a [Profile]. Only the server that holds the lock can write the key.
// If another server has it, Load asks for it, and takes it if that server is
// dead. [Replace] is for reconnects, and [Reuse] for servers that answer requests.
//
// The game changes the data in memory with [Profile.Mutate] and
// [Profile.Update]. The library makes changes crash-safe twice a second on a
// database of your own, and stores them on [Profile.Save], [Profile.Release] and
// [Server.Shutdown]. Once a session ends, for any reason, its data is frozen.
//
// # The economy
//
// These calls return once their change is stored. [Profile.Edit] spends coins,
// and [Profile.Purchase] grants a receipt once. [Transact] changes any players and
// documents together, and [Trade] two that are open here. [Profile.Transfer] takes from a
// profile and mails it to any key, exactly once. [Store.Send] and [Store.Edit] reach players
// who are not here. A [Shared] store holds documents that every server can update, and a
// [Leaderboard] follows a store's profiles.
//
// # Releases
//
// The template fills new fields, and fields that a type lacks are kept. Any
// other change of shape is a [Migration]. An [Importer] brings players over from
// an older system.
//
// # Callbacks
//
// A callback that gets a *T runs while the profile is locked. It should be
// quick, must not keep the pointer or anything reached through it, and must not
// call the library. Such a call returns [ErrReentrant]. One that runs for over a
// second is reported with its stack, and delays no other profile. After three
// seconds, a load that wants its key ends the session with [ErrStuck].
//
// # Errors
//
// Errors work with [errors.Is]. An error from a call that changes data means
// that the change was not applied and never will be, unless it matches
// [ErrUnknownOutcome]; then repeat the call with the same id ([WithID]).
//
// Package sim runs a game's own code on virtual servers that crash.
package keepblox
