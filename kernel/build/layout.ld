/* When one page of a program is touched, Linux maps its neighbours too: from 64 KiB to megabytes, but never past the end of a
   segment. So what many runs never reach gets segments of its own, by alternating code and data. A pattern that goes stale
   costs memory and nothing else. The first match wins. */
SECTIONS {
  /* Every run needs these, though the patterns below would take them: shared generic code, and aws-lc's set-up and SHA-256. */
  .text.shared : {
    *(.text.*RawVec* .text.*3Vec* .text.*5slice* .text.*drop_in_place*rustls* .text.*http..version*)
    *(.text.*SHA256* .text.*sha256* .text.*md32* .text.*_capable .text.CRYPTO_store* .text.*CRYPTO*_MUTEX* .text.*OPENSSL_*)
    *(.text.*do_library_init .text.*rand_thread_local* .text.*tree_jitter_free*)
    *sha256-*.o(.text* .rodata*)
  }
  .rodata.tls : { *aws_lc_sys*:*(.rodata*) }
  .text.tls : { *(.text.*rustls* .text.*webpki* .text.*aws_lc_rs*) *aws_lc_sys*:*(.text*) }
  .rodata.sources : { *(.rodata.*bundle*PACKED*) }
  .text.seldom : {
    *(.text.*regex_* .text.*5regex* .text.*aho_corasick*)
    *(.text.*gimli* .text.*addr2line* .text.*miniz* .text.*rustc_demangle* .text.*backtrace_rs* .text.*fmt..Debug*)
    *(.text.*tools*walk* .text.*tools*grep* .text.*tools*_file* .text.*tools*diff* .text.*tools*change*)
    *(.text.*rustyline* .text.*nibble_vec* .text.*radix_trie* .text.*unicode_segmentation*)
  }
} INSERT AFTER .text;

/* A release build aborts on a panic and has no symbols, so nothing could use the tables for unwinding: a tenth of its size. */
SECTIONS {
  /DISCARD/ : { *(.eh_frame .gcc_except_table*) }
} INSERT AFTER .rodata;
