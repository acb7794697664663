// Our AFL_* variables: SETTING(kind, field, variable, default, help). Unset or empty is the
// default.
SETTING(rezzan, use_rezzan, "AFL_USE_REZZAN", REZZAN_OFF,
        "compile with the ReZZan memory sanitizer: 1 byte-precise, lite word-precise")
SETTING(seconds, profile_seconds, "AFL_PROFILE_TIME", SETTING_AUTOMATIC,
        "seconds of profiling (default: until the profile stops growing, 5 at most)")
SETTING(percent, profile_stability, "AFL_PROFILE_STABILITY", 95,
        "profile again when stability falls below this percentage (default: 95)")
SETTING(flag, profile_no_vfs, "AFL_PROFILE_NO_VFS", false, "rewind, but leave files to the kernel")
SETTING(flag, profile_early_snapshot, "AFL_PROFILE_EARLY_SNAPSHOT", false,
        "end start-up at its first clock or random draw, so that every run draws anew")
SETTING(socket, profile_socket, "AFL_PROFILE_SOCKET", (setting_socket){.kind = PEER_NONE},
        "the input is the peer of this socket: tcp:PORT, udp:PORT or unix:PATH")
SETTING(delimiter, profile_delimiter, "AFL_PROFILE_DELIMITER", NULL,
        "text between the messages of an input (default: " PEER_DEFAULT_DELIMITER ")")
SETTING(folder, engine_folder, "AFL_REWIND_ENGINE", NULL,
        "folder that holds the commands of AFL++ (default: search PATH)")
