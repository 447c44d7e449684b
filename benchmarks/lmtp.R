# Rscript lmtp.R example FILE         writes lmtp's example sim_t4
# Rscript lmtp.R LEARNER FILE STEPS   prints the estimate and CPU seconds for a table of one row a stay
suppressMessages(library(lmtp))
arguments <- commandArgs(trailingOnly = TRUE)
if (arguments[1] == "example") {
  write.csv(sim_t4, arguments[2], row.names = FALSE)
  quit()
}
stays <- read.csv(arguments[2])
steps <- seq_len(as.integer(arguments[3])) - 1
actions <- paste0("action_", steps)
changing <- lapply(steps, function(step) paste0(c("x_severity_", "x_marker_", "x_noise_"), step))
shifted <- stays
shifted[actions] <- stays[paste0("pi_1_", steps)]
set.seed(0)
seconds <- system.time(fit <- suppressWarnings(lmtp_sdr(
  stays, actions, "reward", baseline = c("x_age_0", "x_unrelated_0"), time_vary = changing,
  shifted = shifted, mtp = FALSE, folds = 5,
  learners_outcome = arguments[1], learners_trt = arguments[1],
  control = lmtp_control(.learners_outcome_folds = 2, .learners_trt_folds = 2)
)))
cat("\n", fit$estimate@x, seconds[["user.self"]] + seconds[["sys.self"]], "\n")
