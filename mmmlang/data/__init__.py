"""Users' data, in whatever shape it comes, to the arrays that the runtime takes."""
