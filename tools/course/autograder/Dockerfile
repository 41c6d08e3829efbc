FROM debian:12-slim
COPY . /autograder/source
RUN bash /autograder/source/setup.sh
