/* Gathers the runtime's code in one section, so that reports can tell its frames from the program's,
   and its variables in two others, so that a run dirties as few pages as possible. */
SECTIONS {
  rezzan_text : { *(.text .text.*) }
  .data : { *(.data) *(.bss) }
  /* In this order: see this_module.h. */
  rezzan_gap : { *(rezzan_gap) }
  rezzan_hot : ALIGN(512) { *(rezzan_hot) }
  rezzan_real : { *(rezzan_real) }
}
