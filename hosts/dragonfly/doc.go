// Package dragonfly keeps the players of Dragonfly servers in KeepBlox profiles, so that they can move between
// servers and outlast a crash without losing or duplicating an item. docs/dragonfly.md is its manual.
//
// It guarantees that a player is in a world only while this server holds their profile, and that what they carry
// when they leave it is what is stored. It does not keep what lies in the world, such as a chest's contents.
//
// The files follow a player's stay: listener.go admits a connection, connection.go loads and releases its profile,
// and engine.go joins that profile to the player in the world. data.go and item.go have what is stored.
package dragonfly
