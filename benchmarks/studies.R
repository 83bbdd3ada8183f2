# Rscript studies.R STUDY FILE COPIES prints the peer's log-likelihood and seconds, from one start.
arguments <- commandArgs(TRUE)
study <- arguments[1]
data <- read.csv(arguments[2], stringsAsFactors = TRUE)
copies <- as.integer(arguments[3])
lengths <- rep(if (is.null(data$series)) nrow(data) else as.vector(table(data$series)), copies)
data <- data[rep(seq_len(nrow(data)), copies), , drop = FALSE]

with_depmix <- function(response, family, transition = ~1) {
  suppressMessages(library(depmixS4))
  model <- depmix(response, data, 2, transition, family, ntimes = lengths)
  function() {
    set.seed(1)
    capture.output(fitted <- fit(model, verbose = FALSE))
    as.numeric(logLik(fitted))
  }
}

with_mhsmm <- function(sojourn, longest) {
  suppressMessages(library(mhsmm))
  waits <- structure(list(x = data$waiting, N = lengths), class = "hsmm.data")
  normals <- list(mu = c(55, 80), sigma = c(50, 50))
  model <- hsmmspec(c(.5, .5), matrix(c(0, 1, 1, 0), 2), normals, sojourn, dnorm.hsmm)
  function() tail(hsmmfit(waits, model, mstep.norm, M = longest, maxit = 1000)$loglik, 1)
}

both <- list(rt ~ 1, corr ~ 1)
run <- switch(study,
  rt = with_depmix(rt ~ 1, gaussian()),
  corr = with_depmix(both, list(gaussian(), multinomial("identity"))),
  Pacc = with_depmix(both, list(gaussian(), multinomial("identity")), ~Pacc),
  logret = with_depmix(logret ~ 1, gaussian()),
  poisson = with_mhsmm(list(lambda = c(.3, .7), shift = c(1, 1), type = "poisson"), NA),
  table = with_mhsmm(list(d = matrix(.1, 10, 2), type = "nonparametric"), 10)
)
seconds <- replicate(if (copies > 1) 1 else 5, system.time(height <<- run())[["elapsed"]])
cat(format(height, digits = 12), min(seconds), "\n")
